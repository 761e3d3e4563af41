// Package controlplane decides when the control plane's machines are to be replaced so that they follow
// its domains, and which of them. The KubeadmControlPlane does the replacing.
package controlplane
