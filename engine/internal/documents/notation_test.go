package documents

import (
	"strings"
	"testing"
)

// markedRuns splits text at "|". A run that begins with "^" is raised, with "_" lowered, and with "~" struck out.
func markedRuns(text string, write func(mark, text string) string) string {
	var out string
	for run := range strings.SplitSeq(text, "|") {
		rest := strings.TrimLeft(run, "^_~")
		out += write(strings.TrimSuffix(run, rest), rest)
	}
	return out
}

func slideOf(t *testing.T, paragraph string) []byte {
	t.Helper()
	return zipOf(t, parts{
		"_rels/.rels":      linksTo("officeDocument p.xml"),
		"_rels/p.xml.rels": linksTo("slide s.xml"),
		"p.xml":            `<presentation xmlns:r="r"><sldIdLst><sldId r:id="r1"/></sldIdLst></presentation>`,
		"s.xml":            "<sld><spTree><sp><txBody><p>" + paragraph + "</p></txBody></sp></spTree></sld>",
	})
}

func TestRaisedLoweredAndStruckText(t *testing.T) {
	fonts := map[string]string{"^": `<vertAlign val="superscript"/>`, "_": `<vertAlign val="subscript"/>`, "~": "<strike/>"}
	drawn := map[string]string{"": `baseline="0"`, "^": `baseline="30000"`, "_": `baseline="-25%"`, "~": `strike="sngStrike"`}
	tags := map[string]string{"": "span", "^": "sup", "_": "sub", "~": "s"}
	for runs, want := range map[string]string{
		"10|^6| cycles":          "10^6 cycles",
		"10|^6 |cycles":          "10^6 cycles",
		"10|^-|^1|^2":            "10^-12",
		"2|^n+1":                 "2^(n+1)",
		"x|^2|y":                 "x^(2)y",
		"Kubernetes|^1| is":      "Kubernetes^1 is",
		"Acme|^®| and|^ |so":     "Acme® and so",
		"1|^st| and 2|^e":        "1st and 2^e",
		"H|_2|O, CaCl|_2":        "H2O, CaCl2",
		"SO|_4|^2-":              "SO4^(2-)",
		"101|_2":                 "101_2",
		"log|_2|8, V|_max":       "log_(2)8, V_max",
		"~100|80":                "~~100~~80",
		"Pay|~ one |~hundred |1": "Pay ~~one hundred~~ 1",
	} {
		office := markedRuns(runs, func(mark, text string) string {
			return "<r><rPr>" + fonts[mark] + "</rPr><t>" + text + "</t></r>"
		})
		slide := markedRuns(runs, func(mark, text string) string {
			return "<r><rPr " + drawn[mark] + "/><t>" + text + "</t></r>"
		})
		page := markedRuns(runs, func(mark, text string) string {
			return "<" + tags[mark] + ">" + text + "</" + tags[mark] + ">"
		})
		book := workbookParts("<si>"+office+"</si>", `<row><c t="s"><v>0</v></c></row>`)
		wantText(t, "a.docx", zipOf(t, wordParts("<p>"+office+"</p>")), want+"\n")
		wantText(t, "a.pptx", slideOf(t, slide), "[slide 1]\n"+want+"\n")
		wantText(t, "a.xlsx", zipOf(t, book), "[sheet Blank]\n\n[sheet Q1 plan]\n| "+want+" |\n| --- |\n")
		wantText(t, "a.html", []byte("<h2>"+page+"</h2><p>"+page), "## "+want+"\n\n"+want+"\n")
	}
}

func TestTheSymbolFont(t *testing.T) {
	const word = `<p><r><t>5 </t></r><r><sym font="Symbol" char="F06D"/></r><r><t>g </t><sym font="Symbol" char="F0A3"/></r>
<r><rPr><rFonts ascii="Symbol"/></rPr><t> 6 m</t></r><r><t>m </t><sym font="Wingdings" char="F06D"/><sym font="Symbol" char="F0F2"/></r></p>`
	wantText(t, "a.docx", zipOf(t, wordParts(word)), "5 μg ≤ 6 μm [symbol]∫\n")
	const slide = `<r><rPr><sym typeface="Symbol"/></rPr><t>5 &#xF06D;m </t></r><r><rPr><latin typeface="Symbol"/></rPr><t>W</t></r>`
	wantText(t, "a.pptx", slideOf(t, slide), "[slide 1]\n5 μm Ω\n")
}

func TestWordStylesAndNoteMarks(t *testing.T) {
	content := wordParts(`<p><r><t>m</t></r><r><rPr><rStyle val="Mark"/></rPr><t>2</t></r>
<r><rPr><rStyle val="Mark"/></rPr><footnoteReference id="1"/></r>
<r><rPr><rStyle val="Mark"/></rPr><footnoteReference id="1" customMarkFollows="1"/><t>a</t></r></p>
<p><pPr><pStyle val="Void"/></pPr><r><t>100</t></r><r><rPr><dstrike val="0"/></rPr><t>80</t></r></p>`)
	content["word/_rels/document.xml.rels"] = linksTo("styles styles.xml", "footnotes notes.xml")
	content["word/styles.xml"] = `<styles><style styleId="Mark"><basedOn val="Up"/></style>
<style styleId="Up"><basedOn val="Mark"/><rPr><vertAlign val="superscript"/></rPr></style>
<style styleId="Void"><rPr><dstrike/></rPr></style></styles>`
	content["word/notes.xml"] = `<footnotes><footnote id="1"><p><r><rPr><rStyle val="Mark"/></rPr><footnoteRef/></r>
<r><t>Net.</t></r></p></footnote></footnotes>`
	wantText(t, "a.docx", zipOf(t, content), "m^2[^1][^2]\n\n~~100~~80\n\n[^1]: Net.\n\n[^2]: Net.\n")
}

// equation holds the same formula as Office Math and as MathML. In the first, "{x}" is a run with the text x.
type equation struct{ want, office, mathML string }

func (e equation) officeMath() string {
	return "<oMath>" + strings.NewReplacer("{", "<r><t>", "}", "</t></r>").Replace(e.office) + "</oMath>"
}

func equations() []equation {
	const half, mathMLHalf = "<f><num>{1}</num><den>{2}</den></f>", "<mfrac><mn>1</mn><mn>2</mn></mfrac>"
	return []equation{
		{"1/2", half, "<semantics>" + mathMLHalf + "<annotation>half</annotation></semantics>"},
		{"2 1/2 x", "{2}" + half + "{x}", "<mn>2</mn>\n" + mathMLHalf + "<mi>x</mi>"},
		{"(1/2)^2", "<sSup><e>" + half + "</e><sup>{2}</sup></sSup>", "<msup>" + mathMLHalf + "<mn>2</mn></msup>"},
		{
			"(a+b)/(2c)",
			"<f><num>{a+b}</num><den>{2c}</den></f>",
			"<mfrac><mrow><mi>a</mi><mo>+</mo><mi>b</mi></mrow><mrow><mn>2</mn><mi>c</mi></mrow></mfrac>",
		},
		{"sqrt(x+1)", "<rad><deg/><e>{x+1}</e></rad>", "<msqrt><mi>x</mi><mo>+</mo><mn>1</mn></msqrt>"},
		{"8^(1/3)", "<rad><deg>{3}</deg><e>{8}</e></rad>", "<mroot><mn>8</mn><mn>3</mn></mroot>"},
		{
			"x_i^2",
			"<sSubSup><e>{x}</e><sub>{i}</sub><sup>{2}</sup></sSubSup>",
			"<msubsup><mi>x</mi><mi>i</mi><mn>2</mn></msubsup>",
		},
		{
			"∑_(i=1)^n i",
			`<nary><naryPr><chr val="∑"/></naryPr><sub>{i=1}</sub><sup>{n}</sup><e>{i}</e></nary>`,
			"<munderover><mo>∑</mo><mrow><mi>i</mi><mo>=</mo><mn>1</mn></mrow><mi>n</mi></munderover><mi>i</mi>",
		},
		{
			"∫_0^1 2",
			"<nary><sub>{0}</sub><sup>{1}</sup><e>{2}</e></nary>",
			"<msubsup><mo>∫</mo><mn>0</mn><mn>1</mn></msubsup><mn>2</mn>",
		},
		{
			"[0,1)",
			`<d><dPr><begChr val="["/><sepChr val=","/></dPr><e>{0}</e><e>{1}</e></d>`,
			`<mfenced open="["><mn>0</mn><mn>1</mn></mfenced>`,
		},
		{
			"(1, 2; 3, 4)",
			"<d><e><m><mr><e>{1}</e><e>{2}</e></mr><mr><e>{3}</e><e>{4}</e></mr></m></e></d>",
			"<mo>(</mo><mtable><mtr><mtd>1</mtd><mtd>2</mtd></mtr><mtr><mtd>3</mtd><mtd>4</mtd></mtr></mtable><mo>)</mo>",
		},
		{
			"5; 2",
			`<f><fPr><type val="noBar"/></fPr><num>{5}</num><den>{2}</den></f>`,
			`<mfrac linethickness="0"><mn>5</mn><mn>2</mn></mfrac>`,
		},
		{"sin x", "<func><fName>{sin}</fName><e>{x}</e></func>", "<mi>sin</mi><mo>&#x2061;</mo><mi>x</mi>"},
		{"x\u0302", "<acc><e>{x}</e></acc>", "<mover><mi>x</mi><mo>\u0302</mo></mover>"},
		{"1", "{1}<del>{2}</del>", "<mn>1</mn><mphantom><mn>2</mn></mphantom>"},
		{"1 2", "<unknown><e>{1}</e><e>{2}</e></unknown>", "<unknown><mn>1</mn><mn>2</mn></unknown>"},
	}
}

func TestEquations(t *testing.T) {
	for _, e := range equations() {
		wantText(t, "a.docx", zipOf(t, wordParts("<p>"+e.officeMath()+"</p>")), e.want+"\n")
		wantText(t, "a.pptx", slideOf(t, "<m>"+e.officeMath()+"</m>"), "[slide 1]\n"+e.want+"\n")
		wantText(t, "a.html", []byte("<math>"+e.mathML+"</math>"), e.want+"\n")
	}
}
