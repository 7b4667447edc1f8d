"""The Routes page's tools: each asks one question of the same map."""
