id: support-geval
rubric: support-resolution
strict: false
steps:
  - Find everything that the customer asks for in the input.
  - Check each fact and promise in the actual output against the retrieval context. One that is wrong, unsafe or forbidden makes the reply harmful.
  - Check that every question is answered and that the customer knows what to do next. If not, the reply is incomplete.
  - Ignore tone, length and formatting. A correct refusal resolves the problem as well as a yes does.
