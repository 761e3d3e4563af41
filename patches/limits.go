package patches

// ControlPlaneLimits are what a provider keeps the control plane from doing.
type ControlPlaneLimits struct {
	// Immobile says why the control plane cannot follow its domains at all.
	Immobile string
	// Lagging says why the provider's status may never come to agree with them.
	Lagging string
	// TakesAny says that they need not agree, since faultline places each Machine and the provider makes it there.
	TakesAny bool
}

// ProviderQuirks are what a provider does when a live Cluster is edited.
type ProviderQuirks struct {
	// KeepsDomains says that the provider still reports a domain after it is removed. Otherwise Lagging applies only to added domains.
	KeepsDomains bool
	// BalancesByCount says that its load balancer follows the control plane's domains only when their number changes.
	BalancesByCount bool
	// Stalls says what happens when a machine template that is in use changes.
	Stalls string
	// Caveat is a warning that is shown whenever a domain is declared.
	Caveat string
	// ZonalEndpoint says how the API server can be out of reach although etcd has its quorum.
	ZonalEndpoint string
}

// stallsTopology ends the text of Stalls.
const stallsTopology = "which stalls the whole topology; " +
	"if the Cluster's TopologyReconciled condition then says so, revert the change; for workers, make it in a new pool that replaces the old one"
