# Merge this into Argo CD's ConfigMap argocd-cm. It takes the place of the built-in health check of a Cluster, and judges one without faultline alike.
apiVersion: v1
kind: ConfigMap
metadata:
  name: argocd-cm
  namespace: argocd
data:
  resource.customizations.health.cluster.x-k8s.io_Cluster: |
    local status, conditions = obj.status or {}, {}
    for _, condition in ipairs(status.conditions or {}) do
      conditions[condition.type] = condition
    end
    local ready, settled = conditions.Ready, conditions.PlacementSettled
    local needsYou = {Refused = true, DomainSilent = true, Stuck = true, Misplaced = true}

    if obj.spec and obj.spec.paused then
      return {status = "Suspended", message = "The Cluster is paused"}
    elseif status.phase == "Failed" then
      return {status = "Degraded", message = "The Cluster has failed"}
    elseif ready and ready.status == "False" and ready.severity ~= "Info" then
      return {status = "Degraded", message = ready.message}
    elseif settled and settled.observedGeneration ~= obj.metadata.generation then
      return {status = "Progressing", message = "faultline is yet to see this generation"}
    elseif settled and settled.status ~= "True" then
      return {status = needsYou[settled.reason] and "Degraded" or "Progressing", message = settled.message}
    elseif status.phase == "Provisioned" then
      return {status = "Healthy", message = "The Cluster is provisioned"}
    end
    return {status = "Progressing", message = "The Cluster is not provisioned yet"}
