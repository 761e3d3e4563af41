apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: toyclusters.infrastructure.cluster.x-k8s.io
spec:
  group: infrastructure.cluster.x-k8s.io
  names: {kind: ToyCluster, plural: toyclusters}
  scope: Namespaced
  versions:
  - name: v1alpha1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          status:
            type: object
            properties:
              failureDomains: {type: array, items: {type: object}}
  - name: v1alpha2
    served: true
    storage: false
    schema:
      openAPIV3Schema: {type: object}
