# An in-memory machine has no image, so this one takes a day to start.
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: DevMachineTemplate
metadata:
  name: bad
spec:
  template:
    spec:
      backend:
        inMemory:
          vm: {provisioning: {startupDuration: 24h, startupJitter: "0"}}
