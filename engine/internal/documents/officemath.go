package documents

import "strings"

// officeMath reads an equation in Word, PowerPoint or a text box of Excel.
type officeMath struct {
	// run adds a run of text, which each of those formats writes in its own way.
	run func(out *inline, run *element)
}

func (m officeMath) write(out *inline, e *element) {
	properties := e.child(e.name + "Pr")
	isDeleted := e.name == "del" || e.name == "moveFrom" || properties.child("ctrlPr", "del") != nil
	if isDeleted || strings.HasSuffix(e.name, "Pr") {
		return
	}
	part := func(name string) string { return m.text(e.child(name)) }
	switch e.name {
	case "r":
		m.writeRun(out, e)
	case "oMath", "ins", "moveTo":
		m.writeChildren(out, e)
	case "oMathPara":
		for _, equation := range e.all("oMath") {
			out.endLine()
			m.writeChildren(out, equation)
		}
		out.endLine()
	case "f":
		if setting(properties, "type", "bar") == "noBar" {
			out.matrix([][]string{{part("num")}, {part("den")}})
		} else {
			out.fraction(part("num"), part("den"))
		}
	case "rad":
		out.root(part("deg"), part("e"))
	case "sSub", "sSup", "sSubSup":
		out.scripts(part("e"), part("sub"), part("sup"))
	case "sPre":
		out.add(" ")
		out.scripts("", part("sub"), part("sup"))
		out.add(part("e"))
	case "limLow":
		out.scripts(part("e"), part("lim"), "")
	case "limUpp":
		out.scripts(part("e"), "", part("lim"))
	case "acc":
		out.scripts(part("e"), "", setting(properties, "chr", "\u0302"))
	case "bar":
		out.scripts(part("e"), "", barOf(properties))
	case "nary":
		out.scripts(setting(properties, "chr", "∫"), part("sub"), part("sup"))
		m.writeChildren(out, e.child("e"))
	case "d":
		out.add(setting(properties, "begChr", "("))
		out.add(strings.Join(m.terms(e), firstCharacter(setting(properties, "sepChr", "|"))))
		out.add(setting(properties, "endChr", ")"))
	case "m":
		var rows [][]string
		for _, row := range e.all("mr") {
			rows = append(rows, m.terms(row))
		}
		out.matrix(rows)
	case "eqArr":
		// An "&" only says where the equations line up.
		out.apart(strings.ReplaceAll(strings.Join(m.terms(e), "; "), "&", ""))
	default:
		for _, child := range e.kids() {
			out.apart(m.text(child))
		}
	}
}

func (m officeMath) writeChildren(out *inline, parent *element) {
	for _, e := range parent.kids() {
		m.write(out, e)
	}
}

// writeRun keeps an upright word, such as "sin", apart from the variables beside it.
func (m officeMath) writeRun(out *inline, run *element) {
	isUpright := run.child("rPr", "sty").attr("val") == "p" || run.child("rPr", "nor") != nil
	isApart := isUpright && isName(run.child("t").content())
	if isApart {
		out.gap()
	}
	m.run(out, run)
	if isApart {
		out.gap()
	}
}

// text returns one part of a construct, such as a numerator.
func (m officeMath) text(part *element) string {
	var out inline
	m.writeChildren(&out, part)
	return oneLine(out.String())
}

// terms returns the parts of a construct that may have any number of them.
func (m officeMath) terms(parent *element) []string {
	var texts []string
	for _, e := range parent.all("e") {
		texts = append(texts, m.text(e))
	}
	return texts
}

// setting returns a property of a construct. One that is present and empty, such as a missing bracket, stays empty.
func setting(properties *element, name, fallback string) string {
	e := properties.child(name)
	if e == nil {
		return fallback
	}
	return e.attr("val")
}

func barOf(properties *element) string {
	if setting(properties, "pos", "bot") == "top" {
		return "¯"
	}
	return "\u0332" // a line below
}
