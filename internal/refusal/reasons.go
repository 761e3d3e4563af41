package refusal

// Reason is the kind of a refusal.
type Reason string

// Each reason has its entry in docs/refusals.md.
const (
	ClassInUse             Reason = "ClassInUse"
	ClassNotOffered        Reason = "ClassNotOffered"
	ConflictingDomain      Reason = "ConflictingDomain"
	DomainInUse            Reason = "DomainInUse"
	Duplicate              Reason = "Duplicate"
	FieldNotOffered        Reason = "FieldNotOffered"
	GeneratedEntry         Reason = "GeneratedEntry"
	HetznerRegion          Reason = "HetznerRegion"
	InternalError          Reason = "InternalError"
	InvalidFile            Reason = "InvalidFile"
	InvalidNodeLabel       Reason = "InvalidNodeLabel"
	InvalidPatch           Reason = "InvalidPatch"
	InvalidPool            Reason = "InvalidPool"
	InvalidReplicas        Reason = "InvalidReplicas"
	InvalidSettings        Reason = "InvalidSettings"
	InvalidVariable        Reason = "InvalidVariable"
	KindChange             Reason = "KindChange"
	LastDomain             Reason = "LastDomain"
	MalformedRequest       Reason = "MalformedRequest"
	MisplacedVariable      Reason = "MisplacedVariable"
	NameClash              Reason = "NameClash"
	NotAdmitted            Reason = "NotAdmitted"
	NotAdoptable           Reason = "NotAdoptable"
	NotReplaced            Reason = "NotReplaced"
	NotRouted              Reason = "NotRouted"
	NutanixDomain          Reason = "NutanixDomain"
	NutanixMachineUnplaced Reason = "NutanixMachineUnplaced"
	PoolRenamed            Reason = "PoolRenamed"
	ReservedMark           Reason = "ReservedMark"
	ReverseFailureDomain   Reason = "ReverseFailureDomain"
	StorageExport          Reason = "StorageExport"
	StorageGroup           Reason = "StorageGroup"
	StorageImmutable       Reason = "StorageImmutable"
	UndeclaredDomain       Reason = "UndeclaredDomain"
	UnknownClass           Reason = "UnknownClass"
	Unsupported            Reason = "Unsupported"
)
