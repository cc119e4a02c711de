package vector

import "gonum.org/v1/gonum/blas/gonum"

// dot uses vector instructions, which Gonum has for this processor only.
func dot(a, b []float32) float32 { return gonum.Implementation{}.Sdot(len(a), a, 1, b, 1) }
