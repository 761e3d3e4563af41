package classes

import (
	"crypto/sha256"
	"encoding/json"
	"maps"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/lru"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/internal/strict"
	"github.com/capi-faultline/faultline/internal/words"
)

const (
	classesSetting = "controlPlaneClasses"
	fieldsSetting  = "domainMachineFields"
	derivedSetting = "derivedFor"
)

var settingNames = []string{classesSetting, fieldsSetting}

const (
	maxClasses       = 100 // the most values that Cluster API takes in an enum
	maxSettingBytes  = 128 << 10
	maxExpandedBytes = 4 * maxSettingBytes
)

// Settings are the settings of faultline's patch.
type Settings struct {
	// Default is the class of a Cluster that names none. It is empty where no classes are defined.
	Default string
	// Classes are in the author's order.
	Classes []Class
	// DomainMachineFields are the dotted paths that a domain's machineSpec may set, sorted.
	DomainMachineFields []string
	// DerivedFor is set in a derived ClusterClass, to the one class that it serves.
	DerivedFor string
}

// parsed holds the valid Settings by the digest of their text, since the same text comes with every call.
var parsed = lru.New(64)

// Parse reads the settings of faultline's patch. path is their path in errors. The result is shared, and must not be changed.
func Parse(raw map[string]string, path *field.Path) (Settings, field.ErrorList) {
	text, _ := json.Marshal(raw) // text always encodes
	digest := sha256.Sum256(text)
	if known, found := parsed.Get(digest); found {
		return known.(Settings), nil
	}
	settings, errs := parse(raw, path)
	if len(errs) == 0 {
		parsed.Add(digest, settings)
	}
	return settings, errs
}

func parse(raw map[string]string, path *field.Path) (Settings, field.ErrorList) {
	var (
		settings Settings
		errs     field.ErrorList
	)
	for _, key := range slices.Sorted(maps.Keys(raw)) {
		switch value := raw[key]; {
		case len(value) > maxSettingBytes:
			errs = append(errs, refusal.InvalidSettings.Forbidden(path.Key(key),
				"larger than %d KiB; move long content into templates", maxSettingBytes>>10))
		case key == classesSetting:
			errs = append(errs, settings.parseClasses(value, path.Key(key))...)
		case key == fieldsSetting:
			errs = append(errs, settings.parseFields(value, path.Key(key))...)
		case key == derivedSetting:
			settings.DerivedFor = value
		default:
			errs = append(errs, refusal.InvalidSettings.Forbidden(path.Key(key), "unknown setting; %s", words.OneOf(key, settingNames)))
		}
	}
	if settings.DerivedFor != "" {
		settings.Default = settings.DerivedFor
		if len(errs) == 0 && !settings.isDerived(settings.DerivedFor) {
			errs = append(errs, refuseDerivedSetting(path))
		}
	}
	return settings, errs
}

func (s *Settings) parseClasses(text string, path *field.Path) field.ErrorList {
	data, err := strict.YAMLToJSON([]byte(text), maxExpandedBytes)
	if err != nil {
		return field.ErrorList{refusal.InvalidSettings.Forbidden(path, "%v", err)}
	}
	// Each class is decoded by itself, so that an error in one does not hide the errors in the others.
	document, errs := strict.Decode[struct {
		Default string            `json:"default"`
		Classes []json.RawMessage `json:"classes"`
	}](data, path, refusal.InvalidSettings)
	if len(errs) > 0 {
		return errs
	}
	if len(document.Classes) == 0 {
		return field.ErrorList{refusal.InvalidSettings.Required(path.Child("classes"), "list at least one class, or remove the setting")}
	}
	if len(document.Classes) > maxClasses {
		return field.ErrorList{refusal.InvalidSettings.TooMany(path.Child("classes"), len(document.Classes), maxClasses, "move some to a second ClusterClass")}
	}
	for i, data := range document.Classes {
		at := path.Child("classes").Index(i)
		class, problems := strict.Decode[Class](data, at, refusal.InvalidSettings)
		if len(problems) == 0 {
			problems = class.validate(at)
		}
		if class.Name != "" && s.Class(class.Name) != nil {
			problems = append(problems, refusal.Duplicate.Invalid(at.Child("name"), class.Name, "an earlier class has this name; rename or remove one"))
		}
		errs = append(errs, problems...)
		s.Classes = append(s.Classes, class)
	}

	s.Default = document.Default
	switch at := path.Child("default"); {
	case s.Default == "":
		errs = append(errs, refusal.InvalidSettings.Required(at, "name the class of a Cluster that chooses none; %s", words.OneOf("", s.Names())))
	case s.Class(s.Default) == nil:
		errs = append(errs, refusal.InvalidSettings.Invalid(at, s.Default, "not one of the classes; %s", words.OneOf(s.Default, s.Names())))
	case s.isDerived(s.Default):
		errs = append(errs, refusal.InvalidSettings.Invalid(at, s.Default, "the default must be an overlay class; put this class's templates and patches into the ClusterClass itself"))
	}
	return errs
}

// Class returns the class of that name, or nil.
func (s Settings) Class(name string) *Class {
	if i := slices.IndexFunc(s.Classes, func(c Class) bool { return c.Name == name }); i >= 0 {
		return &s.Classes[i]
	}
	return nil
}

// isDerived reports whether there is a derived class of that name.
func (s Settings) isDerived(name string) bool {
	class := s.Class(name)
	return class != nil && class.Derived()
}

// ToDerive lists the classes that get a ClusterClass of their own. A derived ClusterClass has none.
func (s Settings) ToDerive() []Class {
	return slices.DeleteFunc(slices.Clone(s.Classes), func(c Class) bool { return s.DerivedFor != "" || !c.Derived() })
}

// Names lists the classes' names, sorted.
func (s Settings) Names() []string {
	names := make([]string, len(s.Classes))
	for i, class := range s.Classes {
		names[i] = class.Name
	}
	slices.Sort(names)
	return names
}

// Schema returns the schema of the controlPlaneClass variable, which exists only where classes do.
func (s Settings) Schema() clusterv1.JSONSchemaProps {
	// A class's name is a DNS label, so quotes alone make it JSON.
	quote := func(name string) apiextensionsv1.JSON { return apiextensionsv1.JSON{Raw: []byte(`"` + name + `"`)} }
	schema := clusterv1.JSONSchemaProps{
		Type: "string",
		Description: "controlPlaneClass chooses how the control plane is built. Changing it replaces the control plane's machines if the templates differ. " +
			"A Cluster that names none gets the default, and keeps it.",
		Default: new(quote(s.Default)),
	}
	for _, name := range s.Names() {
		schema.Enum = append(schema.Enum, quote(name))
	}
	return schema
}

func refuseDerivedSetting(settings *field.Path) *field.Error {
	return refusal.ReservedMark.Forbidden(settings.Key(derivedSetting), "faultline writes this setting into the ClusterClasses that it derives; remove it")
}
