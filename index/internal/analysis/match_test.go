package analysis

import (
	"strings"
	"testing"
)

func TestEveryFormBeginsWithTheRootOfItsStem(t *testing.T) {
	for base := range strings.FieldsSeq("d l t sk hop happ poss rel gener cr ag sta real vac on gent earl ugl id sing") {
		for ending := range strings.FieldsSeq("y ly ing ying ies ied eed ed ibility ability ational ancy ency izer alism ously fully ness ically") {
			if word := base + ending; !strings.HasPrefix(word, root(stem(word))) {
				t.Errorf("%s has the stem %s and the root %s", word, stem(word), root(stem(word)))
			}
		}
	}
}

func TestTallyCountsStopAtTheirLimits(t *testing.T) {
	c := NewCounter()
	length := c.AddText(strings.Repeat("the runs ", 300))
	c.AddTitle(strings.Repeat("Running ", 10))
	tallies := map[string]Tally{}
	c.Drain(func(stem Stem, tally Tally) { tallies[c.Text(stem)] = tally })
	run := tallies["run"]
	if length != 300 || run.Text() != maxText || run.Title() != maxTitle ||
		!run.Has(&Query("runs")[0]) || !run.Has(&Query("running")[0]) || run.Has(&Query("run")[0]) {
		t.Errorf("length %d, tally %b", length, run)
	}
}
