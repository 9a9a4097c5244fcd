"""Other people's skeletons, in terms of the 24 joints."""
