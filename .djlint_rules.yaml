# The class "typed" shows whitespace as it is. djLint indents the content of block elements, and
# that indentation would show on the page. It leaves the content of a span alone.
- rule:
    name: G001
    message: Put the class "typed" on a span, directly around the text.
    flags: re.DOTALL
    patterns:
      - <(?!span\b)\w+[^<>]*\bclass="[^"]*\btyped\b
      - <span[^<>]*\bclass="[^"]*\btyped\b[^<>]*>\s
