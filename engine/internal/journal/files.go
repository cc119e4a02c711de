package journal

// Files returns the path of an SQLite journal, and those of the files and the folder that lie beside it.
func Files(path string) []string {
	return []string{path, path + "-wal", path + "-shm", path + "-journal", path + "-locks"}
}
