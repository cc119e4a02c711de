package child

import (
	"fmt"
	"path/filepath"
	"strings"
)

// Windows runs a batch file, such as npx.cmd, through cmd.exe. That reads a
// command line by other rules than the ones Go quotes for: "a&b" would run b.

func isBatchFile(path string) bool {
	// Windows ignores dots and spaces at the end of a name.
	ext := strings.ToLower(filepath.Ext(strings.TrimRight(path, ". ")))
	return ext == ".cmd" || ext == ".bat"
}

// batchCommandLine returns the line on which cmd.exe passes args to a batch
// file unchanged. It refuses the characters that no quoting protects.
func batchCommandLine(path string, args []string) (string, error) {
	var words []string
	for i, word := range append([]string{path}, args...) {
		if strings.ContainsAny(word, "%\r\n") {
			// The argument may be a secret, so only its place is given.
			return "", fmt.Errorf("argument %d of the batch file %s holds a %% or a line break, which cmd.exe would act on; "+
				"pass the value in a variable, or name the program that the file starts", i, path)
		}
		words = append(words, quoteForBatch(word))
	}
	// /d skips the user's AutoRun, /v:off keeps "!" plain, and /s strips just the outer quotes.
	return `cmd.exe /d /v:off /s /c "` + strings.Join(words, " ") + `"`, nil
}

// quoteForBatch quotes a word for both cmd.exe and the program that the batch
// file hands it to. A quote is doubled, so that cmd.exe stays within quotes.
func quoteForBatch(word string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./:@+"
	if word != "" && strings.Trim(word, plain) == "" {
		return word
	}
	parts := strings.Split(word, `"`)
	for i, part := range parts {
		// Backslashes are doubled where a quote follows them.
		parts[i] += part[len(strings.TrimRight(part, `\`)):]
	}
	return `"` + strings.Join(parts, `""`) + `"`
}
