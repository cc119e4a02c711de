package documents

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"
)

func readSlides(out *markdown, a *archive, main string) error {
	links, err := a.links(main)
	if err != nil {
		return err
	}
	presentation, err := a.root(main, "presentation")
	if err != nil || presentation == nil {
		return cmp.Or(err, errors.New("it is not a presentation"))
	}
	for i, e := range presentation.child("sldIdLst").kids() {
		out.part("slide", strconv.Itoa(i+1))
		// The first slide's title is the presentation's, so it gets the top level of heading.
		s := slide{out: out, archive: a, titleLevel: min(i+1, 2)}
		if err := s.read(links.withID(e.linkID())); err != nil {
			return err
		}
		if out.err != nil {
			return out.err
		}
	}
	return nil
}

type slide struct {
	out        *markdown
	archive    *archive
	links      links
	titleLevel int
}

func (s *slide) read(part string) (err error) {
	s.links, err = s.archive.links(part)
	if err != nil {
		return err
	}
	err = s.archive.each(part, func(tree *element) error {
		shapes := shapesIn(tree)
		for _, shape := range shapes {
			if isTitle(shape) {
				s.out.heading(s.titleLevel, drawnText(shape))
			}
		}
		for _, shape := range slices.DeleteFunc(shapes, isTitle) {
			if err := s.shape(shape); err != nil {
				return err
			}
		}
		return nil
	}, "spTree")
	if err != nil {
		return err
	}
	return s.notes()
}

// shapesIn returns what a slide or a group shows, less the number, date and footer that every slide repeats.
func shapesIn(group *element) []*element {
	var shapes []*element
	for _, e := range group.kids() {
		switch e.name {
		case "grpSp":
			shapes = append(shapes, shapesIn(e)...)
		case "AlternateContent":
			shapes = append(shapes, shapesIn(alternative(e))...)
		case "sp", "pic", "graphicFrame":
			if !slices.Contains([]string{"sldNum", "dt", "ftr", "hdr"}, placeholder(e)) {
				shapes = append(shapes, e)
			}
		}
	}
	return shapes
}

// placeholder returns the role that the slide's layout gives a shape, such as "title", or "" if it has none.
func placeholder(shape *element) string {
	role := shape.child("nvSpPr", "nvPr", "ph")
	if role == nil {
		return ""
	}
	return cmp.Or(role.attr("type"), "body")
}

func isTitle(shape *element) bool {
	role := placeholder(shape)
	return role == "title" || role == "ctrTitle"
}

func (s *slide) shape(shape *element) error {
	s.out.paragraph(image(shape.child("nvPicPr", "cNvPr").attr("descr")))
	s.paragraphs(shape.child("txBody"), placeholder(shape) == "body")
	graphic := shape.child("graphic", "graphicData")
	var rows [][]string
	for _, row := range graphic.all("tr") {
		var cells []string
		for _, cell := range row.all("tc") {
			cells = append(cells, drawnText(cell))
		}
		rows = append(rows, cells)
	}
	s.out.table(rows)

	// A diagram and a chart each keep their words in a part of their own.
	if chart := graphic.child("chart"); chart != nil {
		return s.chart(s.links.withID(chart.linkID()))
	}
	diagram, err := s.archive.root(s.links.withID(graphic.child("relIds").attr("dm")), "dataModel")
	for _, paragraph := range diagram.all("p") {
		s.out.item(0, bullet, drawnText(paragraph))
	}
	return err
}

// chart adds a chart's titles, and its numbers as a table with a row for each series.
func (s *slide) chart(part string) error {
	chart, err := s.archive.root(part, "chartSpace")
	for _, title := range chart.all("title") {
		s.out.paragraph(drawnText(title))
	}
	var rows [][]string
	for _, series := range chart.all("ser") {
		if rows == nil {
			rows = append(rows, append([]string{"Chart"}, points(series.child("cat"))...))
		}
		name := strings.Join(points(series.child("tx")), " ")
		rows = append(rows, append([]string{name}, points(series.child("val"))...))
	}
	s.out.table(rows)
	return err
}

// points returns a series' names, categories or values in order, with "" for each that is missing.
func points(list *element) []string {
	var texts []string
	for _, point := range list.all("pt") {
		texts = append(texts, blanks(point.number("idx", 0)-len(texts))...)
		text := point.child("v").content()
		if number, err := strconv.ParseFloat(text, 64); err == nil {
			text = decimal(number)
		}
		texts = append(texts, text)
	}
	return texts
}

// paragraphs adds a shape's text. bulleted says whether a paragraph has a bullet unless it says otherwise.
func (s *slide) paragraphs(body *element, bulleted bool) {
	var counts [listLevels]int
	for _, paragraph := range body.all("p") {
		text := drawnText(paragraph)
		if strings.TrimSpace(text) == "" {
			continue
		}
		style := paragraph.child("pPr")
		depth := min(max(style.number("lvl", 0), 0), listLevels-1)
		before := counts[depth]
		clear(counts[depth:])
		switch numbered := style.child("buAutoNum"); {
		case numbered != nil:
			counts[depth] = before + 1
			s.out.item(depth, strconv.Itoa(numbered.number("startAt", 1)+before)+".", text)
		case style.child("buChar") != nil, bulleted && style.child("buNone") == nil:
			s.out.item(depth, bullet, text)
		default:
			s.out.paragraph(text)
		}
	}
}

func (s *slide) notes() error {
	notes, err := s.archive.root(s.links.ofType("notesSlide"), "notes")
	var text string
	for _, shape := range shapesIn(notes.child("cSld", "spTree")) {
		text += drawnText(shape)
	}
	text = strings.TrimSpace(text)
	if text != "" {
		s.out.paragraph("Speaker notes: " + text)
	}
	return err
}
