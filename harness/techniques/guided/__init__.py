"""Models that a quick first model guides: to the columns that matter, or to a starting point.

They expect standardised columns. Their settings were chosen on real tables, with others held out.
"""
