{{- if not .Values.tls.existingSecret }}
{{- /* A long-lived authority signs the certificate, so callers need no new bundle when it is renewed. */}}
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  {{- include "faultline.metadata" (list . "faultline-self-signed") | nindent 2 }}
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- include "faultline.metadata" (list . "faultline-ca") | nindent 2 }}
spec:
  isCA: true
  commonName: faultline
  duration: 87600h
  secretName: faultline-ca
  privateKey: {algorithm: ECDSA, rotationPolicy: Never}
  issuerRef: {kind: Issuer, name: faultline-self-signed}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  {{- include "faultline.metadata" (list . "faultline") | nindent 2 }}
spec:
  ca: {secretName: faultline-ca}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- include "faultline.metadata" (list . "faultline") | nindent 2 }}
spec:
  dnsNames:
  - faultline.{{ .Release.Namespace }}.svc
  - faultline-hooks.{{ .Release.Namespace }}.svc
  secretName: {{ include "faultline.secret" . }}
  privateKey: {algorithm: ECDSA, rotationPolicy: Always}
  issuerRef: {kind: Issuer, name: faultline}
{{- end }}
