package trust

import "github.com/agt/agt/resources"

// Layer is needed to contact a shared layer's repository. It gives the layer's resources nothing.
func Layer(name string, lock *resources.LayerLock) *Item {
	what := []string{"fetches its updates from " + lock.URL + ", with your git credentials"}
	return newItem("layer/"+name, lock.Origin.Layer, lock.Origin.At("url"), what, lock.URL)
}
