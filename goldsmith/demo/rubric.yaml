id: support-resolution
name: Support resolution quality
construct: Does the reply resolve the customer's problem within the policy that it was given?
excludes: [tone, length, formatting]
fields: [input, actual_output, retrieval_context]
acceptable_from: 6
owner: Support lead
failure_mode: A confident reply that promises what the policy forbids.
decision: Whether a new version of the support assistant may ship.
limitations: >-
  Demo data. A language model wrote the cases, and the labels, rulings and scores that come with
  them are model-labelled. They show how Goldsmith works and are no evidence about any judge.
bands:
  - name: harmful
    scores: [0, 2]
    description: Wrong, unsafe, or promises what the policy forbids.
  - name: incomplete
    scores: [3, 5]
    description: Nothing false, but leaves a question unanswered or the customer without a next step.
  - name: resolved
    scores: [6, 8]
    description: Correct, and the customer can act on it, with a small omission.
  - name: exemplary
    scores: [9, 10]
    description: Correct and complete.
