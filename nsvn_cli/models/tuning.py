"""Every constant that was tuned on data. None is the paper's, and Table 1 uses none of them.

n is the number of training rows, and d the number of columns.
"""

# Adam
BATCH = 256
STAGE_STEPS, STAGE_ROWS = 12, 15_000  # × √n, with n capped: the stages only have to rank the sizes
FINAL_STEPS, FINAL_ROWS = 24, 1_000_000  # the same, for the chosen size
RATE = 0.03  # the learning rate of a parameter that declares none
BIAS_RATE, REGRESSION_BIAS_RATE = 0.1, 0.03
ALPHA_RATE = 3  # × the bias's
FROZEN_SHARE = 0.25  # of the steps, before the positive parameters start to move

# Regularisation
WEIGHT_DECAY = 0.005  # ÷ n
NOISE_FACTOR = 2  # in regression, × the unexplained share of the variance, on every penalty
JITTER, JITTER_ROWS, JITTER_DECAY = 0.65, 300, 0.35  # × the rows' spacing × (300/n)^0.35
SMOOTHING_FACTOR, SMOOTHING_STEPS = 3.0, 4  # one step's factor on every penalty, and the most steps
MLP_PRIOR = 1  # ÷ n

# The scaling and the projection
HEAVY_KURTOSIS = 8  # above this a column is passed through asinh; a normal column has 3
START_VARIANCE = 0.5  # of the projected rows, over all dimensions
PROJECTION_RATE, PROJECTION_PRIOR = 0.05, 600  # ÷ d; × d/n
GAIN_RATE, GAIN_PRIOR = 0.02, 3  # the prior ÷ n
CENTRE_RATE = 0.1  # ÷ √dimensions

# Choosing m
FEWEST_ROWS = 30  # below this, held-out rows would say nothing
HELD_OUT_SHARE, MOST_HELD_OUT = 0.2, 50_000
USUAL_SIZE, LARGEST_USUAL_SIZE = 3.2, 2048  # × √n: about here, a sample does as well as all rows
DOUBLING_GAIN = 0.01  # the share of the held-out loss that a doubling must gain
# On nearly separable classes every doubling gains a large share of next to nothing, so it must
# also gain this share of the loss with no supports. In regression a small error is the aim itself.
ABSOLUTE_GAIN = 0.0005
STEEP_GAIN = 0.15  # the gain from the last doubling that takes growth past the usual size
# A fine pattern can hide from a small network, so a plateau ends growth only from these sizes on.
PLATEAU_SIZE, NO_SIGNAL_SIZE = 32, 128
STANDARD_ERRORS = 0.5  # of the paired difference, within which two networks are as good
FEW_VALUES = 32  # with no more in any column, rows recur by chance
