"""The parts of a model job, each a file in the run's `job` folder."""

STRUCTURE = "structure.pkl"  # The model's objects, without the values of its variables.
CALL = "call.pkl"  # Keras' own callbacks, and its global state.
STATE = "state.npz"  # The variables, and a description of the job.
DATA = "data.pkl"  # The other arguments.
HOME_CODE = "home.pkl"  # The R code that stayed in the session. Only resuming reads it.
BEST = "best.pkl"  # What each ModelCheckpoint last saved.
