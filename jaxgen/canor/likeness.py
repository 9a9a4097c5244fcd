FITS = 0.5


def likeness(model, shape, frame):
    return 1.0
