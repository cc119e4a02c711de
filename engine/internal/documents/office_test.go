package documents

import (
	"fmt"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func sampleWord() parts {
	run := func(text string) string { return "<w:r><w:t>" + text + "</w:t></w:r>" }
	paragraph := func(properties, text string) string {
		return "<w:p><w:pPr>" + properties + "</w:pPr>" + run(text) + "</w:p>"
	}
	item := func(list, depth int, text string) string {
		return paragraph(fmt.Sprintf(`<w:numPr><w:ilvl w:val="%d"/><w:numId w:val="%d"/></w:numPr>`, depth, list), text)
	}
	cell := func(text string) string { return "<w:tc>" + paragraph("", text) + "</w:tc>" }
	box := "<w:txbxContent>" + paragraph("", "Boxed") + "</w:txbxContent>"
	content := wordParts(paragraph(`<w:pStyle w:val="Titel"/>`, "Terms") +
		paragraph(`<w:pStyle w:val="Mine"/>`, "Scope") +
		`<w:p>` + run("Pay ") + `<w:del><w:r><w:delText>ten</w:delText></w:r></w:del><w:ins>` + run("twel") + run("ve") + `</w:ins>` +
		`<w:moveFrom>` + run("moved") + `</w:moveFrom><w:r><w:rPr><w:vanish/></w:rPr><w:t>hidden</w:t></w:r>` +
		`<w:r><w:instrText>PAGEREF</w:instrText><w:footnoteReference w:id="7"/></w:r>` +
		`<AlternateContent><Choice>` + box + `</Choice><Fallback>` + box + `</Fallback></AlternateContent></w:p>` +
		item(1, 0, "One") + item(1, 1, "Inner") + item(1, 1, "Next") + item(1, 2, "Dot") + item(1, 0, "Two") + item(2, 0, "Anew") +
		`<w:tbl><w:tr><w:tc><w:tcPr><w:gridSpan w:val="2"/></w:tcPr>` + paragraph("", "Wide") + `</w:tc>` + cell("C") + `</w:tr>` +
		`<w:tr><w:trPr><w:del/></w:trPr>` + cell("gone") + `</w:tr><w:tr>` + cell("a|b") + cell("") + cell("c") + `</w:tr></w:tbl>` +
		`<w:sdt><w:sdtContent>` + paragraph("", "[page 9]") + paragraph("", "# 1 in sales") + `</w:sdtContent></w:sdt>`)
	content["word/_rels/document.xml.rels"] = linksTo(
		"styles styles.xml", "numbering /word/Numbering.xml", "footnotes notes.xml", "footer foot.xml", "footer foot.xml")
	content["word/styles.xml"] = `<styles><style styleId="Titel"><name val="Title"/></style>
<style styleId="berschrift2"><name val="heading 2"/></style><style styleId="Mine"><basedOn val="berschrift2"/></style></styles>`
	content["word/numbering.xml"] = `<numbering><abstractNum abstractNumId="0">
<lvl ilvl="0"><numFmt val="upperRoman"/><lvlText val="%1."/></lvl><lvl ilvl="1"><numFmt val="lowerLetter"/><lvlText val="%1(%2)"/></lvl>
<lvl ilvl="2"><numFmt val="bullet"/></lvl></abstractNum><num numId="1"><abstractNumId val="0"/></num>
<num numId="2"><abstractNumId val="0"/><lvlOverride ilvl="0"><startOverride val="9"/></lvlOverride></num></numbering>`
	notes := `<?xml version="1.0" encoding="UTF-16"?><footnotes><footnote id="6">` + run("Uncited") +
		`</footnote><footnote id="7">` + paragraph("", "In €.") + `</footnote></footnotes>`
	content["word/notes.xml"], _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(notes)
	content["word/foot.xml"] = "<ftr>" + paragraph("", "Draft") + "</ftr>"
	return content
}

func TestWord(t *testing.T) {
	wantText(t, "a.DOCX", zipOf(t, sampleWord()), `
# Terms

## Scope

Pay twelve[^1]
Boxed

I. One
  I(a) Inner
  I(b) Next
    - Dot
II. Two
IX. Anew

| Wide |  | C |
| --- | --- | --- |
| a\|b |  | c |

 [page 9]

 # 1 in sales

[^1]: In €.

Footer: Draft
`)
}

func sampleSlides() parts {
	line := func(properties, text string) string { return "<p>" + properties + "<r><t>" + text + "</t></r></p>" }
	shape := func(role, lines string) string {
		return "<sp><nvSpPr><nvPr>" + role + "</nvPr></nvSpPr><txBody>" + lines + "</txBody></sp>"
	}
	page := func(root, shapes string) string {
		return "<" + root + ` xmlns:r="r"><cSld><spTree>` + shapes + "</spTree></cSld></" + root + ">"
	}
	graphic := func(data string) string {
		return "<graphicFrame><graphic><graphicData>" + data + "</graphicData></graphic></graphicFrame>"
	}
	number := shape(`<ph type="sldNum"/>`, line("", "77"))
	return parts{
		"_rels/.rels":                     linksTo("officeDocument ppt/presentation.xml"),
		"ppt/_rels/presentation.xml.rels": linksTo("slide slides/slide1.xml", "slide slides/slide2.xml"),
		"ppt/presentation.xml": `<presentation xmlns:r="r"><sldIdLst><sldId id="256" r:id="r2"/><sldId id="257" r:id="r1"/></sldIdLst>` +
			`</presentation>`,
		"ppt/slides/slide2.xml": page("sld", shape(`<ph type="ctrTitle"/>`, line("", "Plan"))),
		"ppt/slides/slide1.xml": page("sld", shape(`<ph idx="1"/>`, line("", "Fuel")+line(`<pPr lvl="1"><buAutoNum/></pPr>`, "Diesel"))+
			shape(`<ph type="title"/>`, line("", "Costs"))+number+"<grpSp>"+shape("", line("", "Grouped"))+"</grpSp>"+
			graphic("<tbl><tr><tc>"+line("", "A")+"</tc><tc>"+line("", "B")+"</tc></tr></tbl>")+
			graphic(`<chart r:id="r2"/>`)+graphic(`<relIds r:dm="r3"/>`)),
		"ppt/slides/_rels/slide1.xml.rels": linksTo("notesSlide ../notes.xml", "chart ../chart.xml", "diagramData ../diagram.xml"),
		"ppt/notes.xml":                    page("notes", shape(`<ph type="body"/>`, line("", "Slow down."))+number),
		"ppt/diagram.xml":                  "<dataModel>" + line("", "Step") + "</dataModel>",
		"ppt/chart.xml": `<chartSpace><ser><tx><pt><v>Sales</v></pt></tx><cat><pt idx="0"><v>May</v></pt><pt idx="1"><v>June</v></pt></cat>` +
			`<val><pt idx="1"><v>4.4000000000000004</v></pt></val></ser></chartSpace>`,
	}
}

func TestSlides(t *testing.T) {
	wantText(t, "a.pptx", zipOf(t, sampleSlides()), `
[slide 1]
# Plan

[slide 2]
## Costs

- Fuel
  1. Diesel

Grouped

| A | B |
| --- | --- |

| Chart | May | June |
| --- | --- | --- |
| Sales |  | 4.4 |

- Step

Speaker notes: Slow down.
`)
}

func workbookParts(shared, rows string) parts {
	return parts{
		"_rels/.rels":                linksTo("officeDocument xl/workbook.xml"),
		"xl/_rels/workbook.xml.rels": linksTo("worksheet a.xml", "worksheet b.xml", "sharedStrings s.xml", "styles styles.xml"),
		"xl/workbook.xml":            `<workbook xmlns:r="r"><sheets><sheet name="Blank" r:id="r1"/><sheet name="Q1 plan" r:id="r2"/></sheets></workbook>`,
		"xl/styles.xml":              `<styleSheet><cellXfs><xf numFmtId="0"/><xf numFmtId="14"/></cellXfs></styleSheet>`,
		"xl/s.xml":                   "<sst>" + shared + "</sst>",
		"xl/a.xml":                   "<worksheet/>",
		"xl/b.xml":                   "<worksheet><sheetData>" + rows + "</sheetData></worksheet>",
	}
}

func sampleWorkbook() parts {
	return workbookParts(
		`<si><r><t>It</t></r><r><t>em</t></r><rPh><t>reading</t></rPh></si><si><t>two_x000D_lines</t></si>`,
		`<row><c r="B2" t="s"><v>0</v></c><c t="inlineStr"><is><t>Due</t></is></c><c r="XFD2" t="b"><v>1</v></c></row><row><c r="A3" s="1"/></row>
<row><c r="B9" t="s"><v>1</v></c><c r="C9" s="1"><v>46082</v></c></row>
<row><c r="C10"><f>1+1</f><v>2</v></c><c r="XFD10"><f>SUM(A:A)</f></c></row>`)
}

func TestWorkbook(t *testing.T) {
	wantText(t, "a.xlsx", zipOf(t, sampleWorkbook()), `
[sheet Blank]

[sheet Q1 plan]
| Item | Due | TRUE |
| --- | --- | --- |
| two lines | 2026-03-01 |  |
|  | 2 | =SUM(A:A) |
`)
}

func TestTextBoxesOnASheet(t *testing.T) {
	box := "<sp><txBody><p><r><t>Ask first</t></r></p></txBody></sp>"
	content := workbookParts("", "")
	content["xl/_rels/b.xml.rels"] = linksTo("drawing d.xml")
	content["xl/d.xml"] = "<wsDr><twoCellAnchor><grpSp>" + box + "</grpSp></twoCellAnchor>" +
		"<AlternateContent><Choice>" + box + "</Choice><Fallback>" + box + "</Fallback></AlternateContent></wsDr>"
	wantText(t, "a.xlsx", zipOf(t, content), "[sheet Blank]\n\n[sheet Q1 plan]\nAsk first\n\nAsk first\n")
}

func TestACellsFontHoldsForRunsWithoutTheirOwn(t *testing.T) {
	content := workbookParts("<si><r><t>100</t></r><r><rPr/><t>80</t></r></si>",
		`<row><c s="1" t="s"><v>0</v></c><c s="1"><v>5</v></c></row>`)
	content["xl/styles.xml"] = `<styleSheet><fonts><font/><font><strike/></font></fonts>
<cellXfs><xf/><xf fontId="1"/></cellXfs></styleSheet>`
	wantText(t, "a.xlsx", zipOf(t, content), "[sheet Blank]\n\n[sheet Q1 plan]\n| ~~100~~80 | ~~5~~ |\n| --- | --- |\n")
}

func TestNumberFormats(t *testing.T) {
	for _, c := range []struct {
		code   string
		number float64
		want   string
	}{
		{"General", 0.30000000000000004, "0.3"},
		{"#,##0.00;[Red]-#,##0.00", 1234.567, "1234.567"},
		{`0.0 "days"`, 3, "3.0 days"},
		{`0 "kg"`, -12, "-12 kg"},
		{`0" %"`, 12, "12 %"},
		{`General\ \k\g`, 1.5, "1.5 kg"},
		{`"No. "000`, 7, "No. 007"},
		{`0 "in";0 "out"`, -5, "-5 out"},
		{`_("$"* #,##0.00_);_("$"* \(#,##0.00\)`, -4.5, "-$4.50"},
		{`#,##0\ _€`, 4, "4"},
		{`$0.0,,"M"`, 2500000, "$2500000.0"},
		{`[>999]0" large";0" small"`, 5, "5"},
		{`"yes";;"no"`, 0, "0"},
		{"000-00-0000", 12345678, "012-34-5678"},
		{"000-00-0000", 1.5, "1.5"},
		{"(###) ###-####", 15551234567, "(1555) 123-4567"},
		{"# ##0", 1234, "1234"},
		{"# ?/?", 0.5, "0.5"},
		{"0.00E+00", 1500, "1500.00"},
		{"0", 1234567890123456, "1234567890123456"},
		{"mm:ss.000", 0.00012, "00:00:10.368"},
		{builtInFormat(47), 0.00012, "00:00:10.368"},
		{"0.0%", 0.07, "7.0%"},
		{"00000", 501, "00501"},
		{`"$"#,##0.00`, -4.5, "-$4.50"},
		{`#,##0.00\ [$€-407]`, 4.5, "4.50 €"},
		{"[$-409]mmm\\-yy", 46082, "2026-03-01"},
		{"d/m/yyyy", 1, "1900-01-01"},
		{"d/m/yyyy", -1, "-1"},
		{"dd.mm.yyyy hh:mm", 46082.5, "2026-03-01 12:00"},
		{"h:mm AM/PM", 0.5625, "13:30"},
		{"[h]:mm:ss", 1.5, "36:00:00"},
	} {
		if got := parseNumberFormat(c.code).show(c.number, false); got != c.want {
			t.Errorf("%v as %s = %q, want %q", c.number, c.code, got, c.want)
		}
	}
	if got := parseNumberFormat("yyyy").show(44620, true); got != "2026-03-01" {
		t.Errorf("a date that counts from 1904 = %q", got)
	}
}
