// Package bill shares a bill among the people at a table.
package bill

// Split returns what each person pays, in cents.
func Split(cents, people int) []int {
	shares := make([]int, people)
	for i := range shares {
		shares[i] = cents / people
	}
	return shares
}
