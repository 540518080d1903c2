"""Rewriting graphs by rules: a pattern, and a few ordinary calls that build its replacement."""

from tensorgraph.exports import export_all
from tensorgraph.rewrite.patterns import constant as constant, op as op, tensor as tensor
from tensorgraph.rewrite.rules import explain as explain, find as find, rule as rule

export_all(globals())
