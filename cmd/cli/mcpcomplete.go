package cli

import (
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/posener/complete"

	"github.com/agt/agt/engine"
)

// serverPredictors complete what follows a server's name, from its last probe or its lock. They start nothing.
func (a *app) serverPredictors() map[string]complete.Predictor {
	// from makes a predictor. It calls predict with the names that the server offers, and the words typed after the server's name.
	from := func(predict func(names engine.ServerNames, words []string) []string) complete.Predictor {
		return complete.PredictFunc(func(args complete.Args) []string {
			e, err := a.engine()
			ref, words := splitServerWords(args.Completed)
			if err != nil || ref == "" {
				return nil
			}
			// A server's names may hold anything, and the shell would insert them as they are.
			return slices.DeleteFunc(predict(e.Servers().Names(ref), words), func(word string) bool {
				return !isPlainWord(strings.Replace(word, "=", "", 1))
			})
		})
	}
	return map[string]complete.Predictor{
		"server-tool": from(func(names engine.ServerNames, _ []string) []string {
			return slices.Sorted(maps.Keys(names.Tools))
		}),
		"server-prompt": from(func(names engine.ServerNames, _ []string) []string {
			return slices.Sorted(maps.Keys(names.Prompts))
		}),
		"server-resource": from(func(names engine.ServerNames, _ []string) []string { return names.Resources }),
		"tool-argument": from(func(names engine.ServerNames, words []string) []string {
			return predictPair(names.Tools, words)
		}),
		"prompt-argument": from(func(names engine.ServerNames, words []string) []string {
			return predictPair(names.Prompts, words)
		}),
	}
}

// splitServerWords returns the server that a command line names, and the later words that are not flags.
func splitServerWords(completed []string) (ref string, words []string) {
	var server serverArg
	for i := 0; i < len(completed); i++ {
		switch word := completed[i]; {
		case slices.Contains([]string{"--category", "--args", "--config", "-C"}, word) && i+1 < len(completed):
			i++
			if word == "--category" {
				server.Category = completed[i]
			}
		case strings.HasPrefix(word, "-"):
		case server.Ref == "":
			server.Ref = word
		default:
			words = append(words, word)
		}
	}
	return server.ref(), words
}

// predictPair offers the keys that are not on the line yet or, after "key=", the values of that key.
// words[0] is the name of the tool or prompt.
func predictPair(parameters map[string][]engine.ServerParameter, words []string) (options []string) {
	if len(words) == 0 {
		return nil
	}
	key, _, hasKey := strings.Cut(wordAtCursor(), "=")
	for _, p := range parameters[words[0]] {
		given := slices.ContainsFunc(words[1:], func(word string) bool { return strings.HasPrefix(word, p.Name+"=") })
		if hasKey && p.Name == key {
			return p.Values
		}
		if !hasKey && !given {
			options = append(options, p.Name+"=")
		}
	}
	return options
}

// wordAtCursor returns the whole word that is being completed. The completion library gives only the part after "=".
func wordAtCursor() string {
	line := os.Getenv("COMP_LINE")
	if point, err := strconv.Atoi(os.Getenv("COMP_POINT")); err == nil && point >= 0 && point < len(line) {
		line = line[:point]
	}
	return line[strings.LastIndexAny(line, " \t")+1:]
}
