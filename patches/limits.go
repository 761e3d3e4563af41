package patches

// ControlPlaneLimits are what a provider keeps the control plane from doing.
type ControlPlaneLimits struct {
	// Immobile says why the control plane cannot follow its domains at all.
	Immobile string
	// Lagging says why the provider's status may never come to agree with them.
	Lagging string
}

// ProviderQuirks are what a provider does when a live Cluster is edited.
type ProviderQuirks struct {
	// KeepsDomains says that it goes on offering a domain that is withdrawn. Otherwise Lagging concerns only new ones.
	KeepsDomains bool
	// BalancesByCount says that its load balancer follows the control plane's domains only when their number changes.
	BalancesByCount bool
	// Stalls says what happens when a machine template that is in use changes.
	Stalls string
	// Caveat is said whenever a domain is declared.
	Caveat string
}
