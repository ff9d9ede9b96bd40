"""The numbers that the tracker's decisions rest on. A cost is a negative log-likelihood, in nats."""

# Detections
CONVINCING = 6.0
"""Nearly every view of a sticker has a mismatch under this. A tracklet ends at such a detection."""
USUAL_MISMATCH, RECOGNISED = 1.5, 4.5
"""After a gap, only a detection with a mismatch under the second starts a tracklet."""
CHANGED = 8.0
"""A detection inside a tracklet is doubted if its mismatch is over this."""
CONCEIVABLE = 11.0
"""Nearly every chance blob has a mismatch over this."""
LARGEST_SIGMA_PX = 0.5
"""A centre that is measured less surely is doubted."""
LEAST_RADIUS_PX = 2.5
"""A smaller disc may be in view and not be detected."""
SMEARED_RATIO = 1.6
"""Of an edge's width to that in the sticker's sharper frames."""

# Prediction. Triples are for the rigid, flow and momentum models.
FIRST_SIGMA = (0.003, 0.004, 0.03)
"""Each model's error in one step before any has been seen, as a share of the focal length."""
LEAST_SIGMA_PX = 0.8
LEARNING_RATE = 0.3
"""How far one step moves the estimate of a model's error."""
TAIL = 4
"""The degrees of freedom of the errors' Student's t distribution."""
GATE = 4.0
"""In standard deviations."""
JOLT = 3.0
"""How many times wider a gate is searched again, among look-alikes."""
SPEED_ERROR = 0.03
"""The share of a displacement that a rolling shutter and the lens leave unexplained."""
POSE_ERROR_PX = 1.5
WANDERING = (0.5, 1, 2)
"""The power of the number of steps with which a variance grows."""
DRIFT = (0.1, 0.25, 0.7)
"""The share of a step's error that repeats in every further step."""
PERSISTENCE = 0.9
"""The share of a velocity that lasts another step."""
DEPTH_PRIOR, DEPTH_DRIFT = 1.5, 0.01
"""The standard deviation of a sticker's inverse depth at first, and its growth at each step, both as shares."""
FLOW_NEIGHBOURS, FLOW_REACH_PX = 20, 40
FLOW_ERROR = 0.02
"""In each step, for each pixel that the sticker lies beyond the reach of the matches."""
OWN_TURN, BLIND_TURN = 0.015, 0.06
"""Radians a step by which a sticker may tilt by itself, and by which the view may turn where there are no poses."""
SIZE_SLACK, SIZE_DRIFT, MOST_SLACK = 0.05, 0.02, 0.5
"""The share by which a radius may differ from the predicted one: at once, more at each step, and at most."""

# The path
MARGIN = 3.0
"""A label is confident if every path without it costs this much more."""
LOST = 4.6
"""For turning up where no model predicts it: once in a hundred times."""
BREAK = 12.0
"""For joining or leaving a tracklet in its middle."""
IMPOSTORS = 0.04
"""How many things in a frame pass for the sticker perfectly, besides the look-alikes that were counted."""
NEIGHBOURHOOD = 8
"""In radii: how far the nearest look-alike is sought."""
RARE = 1
"""With more look-alikes, nothing that turns up away from the prediction could win, short of a proposal."""
FLEETING = 40.0
"""How many times commoner a false tracklet of one frame is than a lasting one."""
COVERED, LONGEST_COVERED = 0.1, 1.0
"""For each frame in which the sticker is unseen, and at most for those of one tracklet."""
PROPOSED = 10.0
"""The evidence of a propagator that agrees with a whole tracklet."""
PROPOSAL_SIGMA_PX = 3.0
MEMORY = 24
"""How many of a tracklet's detections its end predicts from."""
PATIENCE = 3
"""How many unconvincing detections in a row a tracklet may hold."""
SEARCH_ROUNDS = 8
"""A search from an end gives up after finding the sticker, and failing to be sure of it, this many times."""
WIDE_SEARCH_EVERY = 4
"""Frames. A tracklet that is found is followed back through those in between."""

# Partial covering
OUTLINE_SPAN = (48, 10)
"""Over how many frames to either side an outline is fitted, with poses and without."""
OUTLINE_SIGMA_PX, OUTLINE_SIGMA_SHARE = 0.15, 0.015
GROSS_SHORTFALL = 0.25
"""As a share of the radius."""
NEW_COLOUR = 65
"""Grey levels of change, on one side of a sticker, that suggest something in front."""
COVERING_ODDS, SUREST_COVERING = 3.0, 20.0
"""The evidence against a covering in a frame with no sign of one, and the most that signs can give."""
COVERING_ONSET = 3.0
"""For passing from clear view to a covering, or back."""

# Finding the sheet's stickers
SHEET_FRAMES = 8
"""How many frames are searched for them."""
SHEET_PLAUSIBLE = 4.0
"""A disc that costs more is no sticker."""
SHEET_ROUGHNESS_PX, SHEET_ROUGHNESS_SHARE, SHEET_ROUGHNESS_SIGMA = 0.06, 0.004, 0.5
"""A printed disc's usual roughness, with a share of its radius, and the spread of the logarithm above that."""
SHEET_SATURATION, SHEET_SATURATION_SIGMA, SHEET_HUE_SIGMA_DEG = 0.8, 0.1, 15
"""How vivid the inks usually look, and how far printers and white balance move them."""
SHEET_SIZE_SIGMA, SHEET_RADIUS_SIGMA_PX = 0.06, 0.3
"""The errors of a measured diameter: a share, from the printer and the sensor, and what blur adds to the radius."""
SHEET_SIZE_TOLERANCE = 0.2
"""By which two stickers may differ, where there is no depth."""
SHEET_SLANT = 0.3
"""How far from round a sticker usually is in the views that face it best."""
SHEET_LEAST_SEEN = 0.08
"""The share of the take through which a disc must be followed."""
SHEET_LEAST_STILL = 0.3
"""The share of its views in which the poses must show it to stay put."""
