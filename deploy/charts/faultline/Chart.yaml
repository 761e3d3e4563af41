apiVersion: v2
name: faultline
description: Failure domains and control-plane classes for Cluster API
type: application
version: 0.1.0
appVersion: v0.1.0
kubeVersion: ">=1.30.0-0" # for the webhooks' match conditions
home: https://github.com/capi-faultline/faultline
keywords: [cluster-api, runtime-extension, failure-domains]
annotations:
  artifacthub.io/license: Apache-2.0
