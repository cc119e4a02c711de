package index

import "github.com/agt/agt/index/internal/rank"

// Explanation breaks down a result's score.
type Explanation struct {
	Mode string `json:"mode"`
	// Keyword and Vector are the passage's raw scores; 0 if that search did not put it forward.
	Keyword float64 `json:"keyword"`
	Vector  float64 `json:"vector"`
	// KeywordNorm and VectorNorm are those scores, min-max normalised over the candidates.
	KeywordNorm float64 `json:"keyword_norm"`
	VectorNorm  float64 `json:"vector_norm"`
	// Alpha is the weight of the vector score.
	Alpha float64 `json:"alpha"`
	// Terms add up to Keyword.
	Terms []TermScore `json:"terms"`
	// Role is "test", "example", "vendored", "generated" or "changelog" for such a passage.
	// Terms have been multiplied by RoleWeight, which is 1 if the query asks for that role.
	Role       string  `json:"role,omitempty"`
	RoleWeight float64 `json:"role_weight,omitempty"`
	// Chunks are the scores that make the result's by Retrieval.DocAgg, the passage's first.
	Chunks []float64 `json:"chunks"`
}

// TermScore is what one word of the query adds to a keyword score.
type TermScore struct {
	Term    string  `json:"term"`
	Score   float64 `json:"score"`
	IDF     float64 `json:"idf"`
	InText  int     `json:"in_text"`  // occurrences in the passage, in any form
	InTitle int     `json:"in_title"` // occurrences in the title, headings, symbol and path
	Exact   bool    `json:"exact"`    // whether any has the form that was typed
	// Origin is "typed"; "joined", for two typed words as one; "shortened", for the start of
	// a typed word; or "related", for a stem that the best passages share.
	Origin string `json:"origin"`
	// Weight is 1 for a plain word that was typed once.
	Weight float64 `json:"weight"`

	// These signals add up to Score.
	Passage    float64 `json:"passage"`    // the passage has the word
	Document   float64 `json:"document"`   // its document has it
	Name       float64 `json:"name"`       // the name of its file or folder has it
	Definition float64 `json:"definition"` // the passage defines it
}

func (s *search) explain(g rank.Group) *Explanation {
	c := g.Best
	e := &Explanation{
		Mode: s.query.Mode, Keyword: c.Keyword.Raw, Vector: c.Vector.Raw, KeywordNorm: c.Keyword.Norm, VectorNorm: c.Vector.Norm,
		Alpha: map[string]float64{modeSemantic: 1, modeHybrid: s.HybridAlpha}[s.query.Mode], Terms: []TermScore{}, Chunks: g.Scores,
	}
	if c.Keyword.Raw == 0 {
		return e
	}
	role := s.corpus.Place(c.Chunk).Role
	if e.Role = role.String(); e.Role != "" {
		e.RoleWeight = float64(s.keywords.RoleWeights[role])
	}
	for _, p := range s.keywords.Parts[c.Chunk] {
		w := s.keywords.Words[p.Word]
		t := TermScore{
			Term: w.Text, Origin: w.Origin.String(), Weight: w.Weight, IDF: s.keywords.IDF[p.Word],
			InText: p.InText, InTitle: p.InTitle, Exact: p.Exact,
			Passage: float64(p.Passage), Document: float64(p.Document), Name: float64(p.Name), Definition: float64(p.Definition),
		}
		t.Score = t.Passage + t.Document + t.Name + t.Definition
		e.Terms = append(e.Terms, t)
	}
	return e
}
