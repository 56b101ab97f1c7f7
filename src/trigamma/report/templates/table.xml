{# A Grid in WordprocessingML. Lengths are in twips. #}
<w:tbl xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main">
<w:tblPr>
  <w:tblStyle w:val="TableGrid"/>
  <w:tblW w:type="auto" w:w="0"/>
  <w:tblBorders>
    {% for side in ["top", "left", "bottom", "right", "insideH", "insideV"] %}
    <w:{{ side }} w:val="single" w:sz="4" w:color="B9C2CC"/>
    {% endfor %}
  </w:tblBorders>
  <w:tblLayout w:type="fixed"/>
  <w:tblCellMar><w:left w:w="{{ margin }}" w:type="dxa"/><w:right w:w="{{ margin }}" w:type="dxa"/></w:tblCellMar>
</w:tblPr>
<w:tblGrid>{% for width in widths %}<w:gridCol w:w="{{ width }}"/>{% endfor %}</w:tblGrid>
{% for slots in rows %}
{% set title = grid.titles and loop.first %}
{# Rows that share a cell stay on one page, unless they are many. #}
{% set shared = slots | selectattr("left") | selectattr("cell.rows", "le", 8) | list %}
{% set keep = title or shared or (grid.whole and not loop.last) %}
<w:tr>
  <w:trPr><w:cantSplit/>{% if title %}<w:tblHeader/>{% endif %}</w:trPr>
  {% for slot in slots %}
  {% set cell = slot.cell %}
  <w:tc>
    <w:tcPr>
      <w:tcW w:type="dxa" w:w="{{ widths[slot.column:slot.column + cell.columns] | sum }}"/>
      {% if cell.columns > 1 %}<w:gridSpan w:val="{{ cell.columns }}"/>{% endif %}
      {% if cell.rows > 1 %}<w:vMerge w:val="{{ 'restart' if slot.first else 'continue' }}"/>{% endif %}
      {% if cell.shade is not none %}<w:shd w:val="clear" w:fill="{{ cell.shade | colour }}"/>
      {% elif cell.head %}<w:shd w:val="clear" w:fill="{{ 'DDE6F0' if title else 'F1F4F8' }}"/>
      {% endif %}
    </w:tcPr>
    <w:p>
      <w:pPr><w:pStyle w:val="{{ style }}"/>{% if keep %}<w:keepNext/>{% endif %}</w:pPr>
      {# An empty run, for the picture. #}
      {% if slot.first and cell.png %}<w:r/>{% endif %}
      {% set text = cell.text | say if slot.first else "" %}
      {% if text %}
      <w:r>
        {% if title %}<w:rPr><w:b/></w:rPr>{% endif %}
        {% for line in text.split("\n") %}
        {% if cell.png or not loop.first %}<w:br/>{% endif %}
        <w:t xml:space="preserve">{{ line }}</w:t>
        {% endfor %}
      </w:r>
      {% endif %}
    </w:p>
  </w:tc>
  {% endfor %}
</w:tr>
{% endfor %}
</w:tbl>
