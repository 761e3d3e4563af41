package kube

import (
	"context"
	"slices"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-faultline/faultline/internal/classes"
)

// Class reads a ClusterClass. It returns nil for one that does not exist.
func (r Reader) Class(ctx context.Context, namespace, name string) (*clusterv1.ClusterClass, error) {
	if name == "" {
		return nil, nil
	}
	key := client.ObjectKey{Namespace: namespace, Name: name}
	read := func() (*clusterv1.ClusterClass, error) {
		class := &clusterv1.ClusterClass{}
		if err := r.In(namespace).Get(ctx, key, class, client.UnsafeDisableDeepCopy); err != nil {
			return nil, client.IgnoreNotFound(err)
		}
		return class, nil
	}
	if s := r.snapshot; s != nil {
		return remember(&s.mu, s.classes, key, read)
	}
	return read()
}

// Family reads a ClusterClass with its base. A derived one that is yet to be made is worked out.
// The result is zero for one that does not exist or does not use faultline.
func (r Reader) Family(ctx context.Context, key client.ObjectKey) (classes.Family, error) {
	named, err := r.Class(ctx, key.Namespace, key.Name)
	if err != nil || named != nil && !classes.UsesFaultline(named) {
		return classes.Family{}, err
	}
	for _, name := range classes.BaseNames(key.Name) {
		if named != nil && !classes.IsDerivedFrom(named, name) {
			continue
		}
		base, err := r.Class(ctx, key.Namespace, name)
		if err != nil {
			return classes.Family{}, err
		}
		if base == nil || !classes.UsesFaultline(base) {
			continue
		}
		if named != nil {
			return classes.Family{Named: named, Base: base}, nil
		}
		settings, _ := classes.SettingsOf(base)
		for _, class := range settings.ToDerive() {
			if classes.DerivedName(name, class.Name) == key.Name {
				return classes.Family{Named: classes.Family{Named: base, Base: base}.For(class), Base: base}, nil
			}
		}
	}
	return classes.Family{Named: named, Base: named}, nil
}

// Derived lists the ClusterClasses that have been derived from a base.
func (r Reader) Derived(ctx context.Context, base *clusterv1.ClusterClass) ([]clusterv1.ClusterClass, error) {
	list := &clusterv1.ClusterClassList{}
	err := r.In(base.Namespace).List(ctx, list, client.InNamespace(base.Namespace), client.UnsafeDisableDeepCopy)
	return slices.DeleteFunc(list.Items, func(c clusterv1.ClusterClass) bool { return !classes.IsDerivedFrom(&c, base.Name) }), err
}

// DerivedNames names the ClusterClasses that are derived from a base, made yet or not.
func (r Reader) DerivedNames(ctx context.Context, base *clusterv1.ClusterClass) ([]string, error) {
	settings, _ := classes.SettingsOf(base)
	var names []string
	for _, class := range settings.ToDerive() {
		name := classes.DerivedName(base.Name, class.Name)
		existing, err := r.Class(ctx, base.Namespace, name)
		if err != nil {
			return nil, err
		}
		if existing == nil {
			names = append(names, name)
		}
	}
	made, err := r.Derived(ctx, base)
	for _, class := range made {
		names = append(names, class.Name)
	}
	return names, err
}
