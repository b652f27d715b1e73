"""Training profiles and the multi-resolution elastic net (Kosmidis and Passfield).

A design frame has one row per timed test. `distance_m` is the test's distance. A column such as
`speed>5.25` is the mean minutes a session above that level. Any other column is a covariate.
"""
