package engine

import (
	"context"

	"github.com/agt/agt/engine/internal/layers"
)

// What [Layers] takes and returns. The JSON forms are those of `agt layer … --json`.
type (
	// LayerSource says where a shared layer comes from: its URL, Ref and Path.
	LayerSource = layers.Source
	// LayerOptions change how a layer is added, updated or deleted.
	LayerOptions = layers.Options
	// LayerInfo is a layer's entry, source and commit, and its resources that are in effect.
	LayerInfo = layers.Info
	// LayerChange says what adding, updating or deleting a layer does to files and to authority.
	LayerChange = layers.Change
	// LayerFreshness says whether a layer's ref has moved.
	LayerFreshness = layers.Freshness
)

// Layers is the project's shared layers: copies of other repositories' resources, in .ctx/layers.
type Layers struct{ engine *Engine }

// Layers returns the service for shared layers.
func (e *Engine) Layers() Layers { return Layers{e} }

func (l Layers) host() layers.Host {
	return layers.Host{Repo: l.engine.repo, Trust: l.engine.trust, Reload: l.engine.Reload}
}

// List describes the layers, by name. It is static.
func (l Layers) List() []LayerInfo { return layers.List(l.engine.Snapshot()) }

// Add copies a repository's resources into a new layer, with the user's own git and its
// credentials. It trusts the address for updates, and none of the resources. If the layer's
// files have errors of their own, nothing is written and the error is [resources.Diagnostics].
func (l Layers) Add(ctx context.Context, name string, source LayerSource, options LayerOptions) (*LayerChange, error) {
	return l.host().Add(ctx, name, source, options)
}

// Update copies a layer again, from where its ref now points. It needs trust for
// the address. Whatever fails, the layer is wholly the old one or wholly the new.
func (l Layers) Update(ctx context.Context, name string, options LayerOptions) (*LayerChange, error) {
	return l.host().Update(ctx, name, options)
}

// Check asks a layer's repository whether its ref has moved, and writes nothing. It needs trust for the address.
func (l Layers) Check(ctx context.Context, name string, options LayerOptions) (*LayerFreshness, error) {
	return l.host().Check(ctx, name, options)
}

// Delete moves a layer to the trash. Without Force, it is refused while another resource needs one of the layer's.
func (l Layers) Delete(ctx context.Context, name string, options LayerOptions) (*LayerChange, error) {
	return l.host().Delete(ctx, name, options)
}
