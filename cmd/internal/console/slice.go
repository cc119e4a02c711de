package console

import (
	"net/url"
	"strconv"
)

// slice is one page of a longer list.
type slice[T any] struct {
	Items []T
	// First and Last count from 1.
	First, Last, Total int
	// Previous and Next are addresses, and empty at the ends.
	Previous, Next string
}

// sliceOf returns the page of all that the address's "page" parameter asks for. A number past the end gives the last page.
func sliceOf[T any](all []T, size int, address *url.URL) slice[T] {
	pages := max(1, (len(all)+size-1)/size)
	number := min(pageNumber(address), pages)
	start := (number - 1) * size
	end := min(number*size, len(all))
	s := slice[T]{Items: all[start:end], First: start + 1, Last: end, Total: len(all)}
	if number > 1 {
		s.Previous = withParameter(address, "page", strconv.Itoa(number-1)).String()
	}
	if number < pages {
		s.Next = withParameter(address, "page", strconv.Itoa(number+1)).String()
	}
	return s
}

func pageNumber(address *url.URL) int {
	number, _ := strconv.ParseInt(address.Query().Get("page"), 10, 16) // a missing or bad number gives the first page
	return max(1, int(number))
}

// withParameter returns an address with one parameter set, or removed if value is empty.
func withParameter(address *url.URL, name, value string) *url.URL {
	query := address.Query()
	query.Set(name, value)
	if value == "" {
		query.Del(name)
	}
	return &url.URL{Path: address.Path, RawQuery: query.Encode()}
}
