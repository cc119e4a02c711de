package documents

import "strings"

// withFont returns l as the properties of a font change it. Word and Excel write them alike.
func (l look) withFont(font *element) look {
	single := font.child("strike")
	double := font.child("dstrike")
	if single != nil || double != nil {
		l.struck = isOn(single) || isOn(double)
	}
	switch font.child("vertAlign").attr("val") {
	case "superscript":
		l.position = raised
	case "subscript":
		l.position = lowered
	case "baseline":
		l.position = baseline
	}
	return l
}

// drawnText returns all the text within a shape of a slide or a sheet, with a line for each paragraph.
func drawnText(parent *element) string {
	var out inline
	writeDrawn(&out, parent)
	return out.String()
}

func writeDrawn(out *inline, parent *element) {
	l := drawnLook(parent.child("rPr"))
	for _, e := range parent.kids() {
		switch e.name {
		case "t":
			text := inFont(parent.child("rPr", "latin").attr("typeface"), e.text)
			out.addAs(l, privateInFont(parent.child("rPr", "sym").attr("typeface"), text))
		case "br":
			out.add("\n")
		case "p":
			writeDrawn(out, e)
			out.add("\n")
		case "oMath", "oMathPara":
			officeMath{run: writeDrawn}.write(out, e)
		case "AlternateContent":
			writeDrawn(out, alternative(e))
		default:
			writeDrawn(out, e)
		}
	}
}

func drawnLook(properties *element) look {
	strike := properties.attr("strike")
	l := look{struck: strike == "sngStrike" || strike == "dblStrike"}
	// The shift is a number, such as "30000" or "-25%".
	shift := properties.attr("baseline")
	switch {
	case !strings.ContainsAny(shift, "123456789"):
	case strings.HasPrefix(shift, "-"):
		l.position = lowered
	default:
		l.position = raised
	}
	return l
}
