"""The paper's experiment done the direct way, with no code of alframe's."""

import numpy as np


def direct_trial(frame, truth, tests, max_labels):
    """A QR normal per cut, and every test point scored after every cut.

    Returns the longest edge, the radius and each test set's error, from the first simplex on.
    """
    vertices = frame * np.sign(frame @ truth)[:, None]
    size = len(vertices)
    born = np.arange(size)
    answers = [points @ truth >= 0 for points in tests]
    rows = []
    for label in range(size, max_labels + 1):
        center = vertices.sum(axis=0) / np.linalg.norm(vertices.sum(axis=0))
        offsets = vertices - center
        squares = (offsets**2).sum(axis=1)
        chords = squares[:, None] + squares - 2 * offsets @ offsets.T
        angles = 2 * np.arcsin(np.sqrt([chords.max(), squares.max()]) / 2)
        wrong = ((points @ center >= 0) != yes for points, yes in zip(tests, answers, strict=True))
        rows.append([*angles, *(np.count_nonzero(w) / len(w) for w in wrong)])

        longest = np.argwhere(chords >= chords.max() * (1 - 1e-9))
        a, b = longest[np.argmin(born[longest] @ [max_labels + 1, 1])]
        middle = (vertices[a] + vertices[b]) / np.linalg.norm(vertices[a] + vertices[b])
        plane = np.vstack([np.delete(vertices, [a, b], axis=0), middle])
        normal = np.linalg.qr(plane.T, mode="complete")[0][:, -1]
        lost = b if (normal @ truth > 0) == (normal @ vertices[a] > 0) else a
        vertices[lost], born[lost] = middle, label
    return np.transpose(rows)


def same_start(experiment, number):
    """The frame and the target of one of an experiment's trials on a sphere."""
    learner, _, (truth,) = experiment.start(number)
    return np.array([query.point for query in learner.ask_batch(len(truth))]), truth
