-- A pandoc filter that leaves a LaTeX paper only what plain Markdown can hold.

function Div(div) return div.content end

function Span(span) return span.content end

function Image(image) return pandoc.Image(image.caption, image.src) end

function Link(link) return pandoc.Link(link.content, link.target) end

function Figure(figure) return figure.content .. figure.caption.long end

function Header(header)
  header.level = header.level + 1
  return header
end

function Pandoc(paper)
  local front = pandoc.List()
  if paper.meta.title then
    front:insert(pandoc.Header(1, pandoc.utils.stringify(paper.meta.title)))
  end
  if paper.meta.abstract then
    front:insert(pandoc.Header(2, "Abstract"))
    front:extend(pandoc.Div(paper.meta.abstract).content)
  end
  return pandoc.Pandoc(front .. paper.blocks)
end
