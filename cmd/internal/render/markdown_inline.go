package render

import "strings"

// The terminal's codes for the styles of Markdown.
const (
	styleBold      = "1"
	styleDim       = "2"
	styleItalic    = "3"
	styleUnderline = "4"
	styleStruck    = "9"
	styleCode      = "36"
)

// inline renders the emphasis, code and links of escaped text, on top of style.
// Without colour the marks stay, since nothing else would show them.
func (p *Printer) inline(text, style string) Text {
	if !p.color {
		return Text(text)
	}
	return p.spans(spansOf(text), style)
}

func (p *Printer) spans(spans []Span, style string) Text {
	var out strings.Builder
	for _, span := range spans {
		out.WriteString(string(p.span(span, style)))
	}
	return Text(out.String())
}

func (p *Printer) span(span Span, style string) Text {
	switch span.Kind {
	case "code":
		return p.styled(span.Text, style+";"+styleCode)
	case "bold":
		return p.spans(span.Spans, style+";"+styleBold)
	case "italic":
		return p.spans(span.Spans, style+";"+styleItalic)
	case "struck":
		return p.spans(span.Spans, style+";"+styleStruck)
	case "link":
		// The address always shows, so that a label cannot hide where it leads.
		label := p.spans(span.Spans, style+";"+styleUnderline)
		if span.Text == span.Address {
			return label
		}
		return label + p.styled(" ("+span.Address+")", styleDim)
	}
	return p.styled(span.Text, style)
}

func (p *Printer) styled(text, style string) Text {
	if style == "" {
		return Text(text)
	}
	return p.style(strings.TrimPrefix(style, ";"), Text(text))
}
