package render

import (
	"math"
	"strconv"
)

// Dollars formats an amount to the cent, as in $1.25. Below ten cents it keeps two significant digits, as in $0.0042.
func Dollars(amount float64) string {
	decimals := 2
	if 0 < amount && amount < 0.1 {
		decimals = 1 - int(math.Floor(math.Log10(amount)))
	}
	return "$" + strconv.FormatFloat(amount, 'f', decimals, 64)
}
