package refusal

// Reason is the kind of a refusal.
type Reason string

// Each reason has its entry in docs/refusals.md.
const (
	ClassNotOffered        Reason = "ClassNotOffered"
	ConflictingDomain      Reason = "ConflictingDomain"
	Duplicate              Reason = "Duplicate"
	HetznerRegion          Reason = "HetznerRegion"
	InternalError          Reason = "InternalError"
	InvalidNodeLabel       Reason = "InvalidNodeLabel"
	InvalidSettings        Reason = "InvalidSettings"
	InvalidVariable        Reason = "InvalidVariable"
	MalformedRequest       Reason = "MalformedRequest"
	MisplacedVariable      Reason = "MisplacedVariable"
	NotAdmitted            Reason = "NotAdmitted"
	NutanixDomain          Reason = "NutanixDomain"
	NutanixMachineUnplaced Reason = "NutanixMachineUnplaced"
	ReverseFailureDomain   Reason = "ReverseFailureDomain"
	UndeclaredDomain       Reason = "UndeclaredDomain"
	UnknownClass           Reason = "UnknownClass"
	Unsupported            Reason = "Unsupported"
)
