"""SRRCR: itemsets and association rules from randomised sessions."""
