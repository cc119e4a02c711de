package documents

import "io/fs"

// isPrivate relies on Windows, which gives each user a cache folder that others cannot change.
func isPrivate(fs.FileInfo) bool { return true }
