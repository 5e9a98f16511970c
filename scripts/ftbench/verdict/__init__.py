"""The questions, their answers, and the words for them."""
