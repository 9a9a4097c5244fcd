"""Held-out figures of the lexicon: `python -m tests.rog.text.figures [validation|test]`."""

import functools
import sys

import numpy as np

from jaxgen.rog.text.encoder import load_text_encoder
from jaxgen.rog.text.lexicon import fit_lexicon
from jaxgen.rog.text.sentences import ACTIONS, other_sentences, sentences, wordings

# The plainest training wording of each action, to be said of held-out objects.
PLAIN = ("Pick up the {}.", "Lift the {} overhead.", "Push the {}.", "Pull the {}.", "Turn the {}.")
# Model-labelled sentences that ask for none of the actions, by kind and split.
OTHERS = {
    "validation": {
        "other actions": "Throw the ball.|Open the door.|Stand on the table.|Climb the ladder.|"
        "Wipe the desk.|Punch the bag.|Kick the bin across the floor.|Lie down on the sofa.|"
        "Drink from the bottle.|Look at the lamp.|Paint the crate.|Break the vase.|Ride the bike.|"
        "A person sits down on a stool.|Jump over the box.|Play the guitar.|Fold the blanket.|"
        "Fill the bucket.|Type on the laptop.|Hug the pillow.",
        "no object": "Run.|Wave hello.|A person does a cartwheel.|Jump up and down.|Clap.|swim|"
        "Do push-ups.|Walk in a circle.|She is sleeping.|Take a bow.",
        "unrelated": "It will rain tomorrow.|What time is it?|I love pasta.|hello|a red chair|"
        "Paris is the capital of France.|The meeting was cancelled.|def main(): pass|"
        "Inflation rose last year.|Send me an email.",
        "gibberish": "asdf|qwerty uiop|xkcd zzz blorp|lorem ipsum dolor|aaaa|fnord the wug|"
        "jjj kkk lll|blah blah|zxcv bnm|grlmp",
    },
    "test": {
        "other actions": "Kick the box.|Sit on the chair.|Toss the suitcase out of the window.|"
        "Close the drawer.|Clean the table.|Step onto the crate.|Eat the cake.|Read the book.|"
        "Hit the drum.|Crawl under the desk.|A man kicks a barrel.|Smash the monitor.|"
        "Point at the lamp.|Wash the bowl.|Unpack the bag.|Sweep the floor with the broom.|"
        "Bounce the basketball.|Hide behind the sofa.|Repair the stool.|Knock on the cabinet.",
        "no object": "Dance|Do a backflip.|A person jogs.|Sit down.|Sing a song.|Shake hands.|"
        "crawl|Stand still.|He is doing yoga.|Nod your head.",
        "unrelated": "The stock market fell|How are you?|My cat is black.|a wooden box|thanks|"
        "Water boils at 100 degrees.|The train was late again.|SELECT name FROM users|"
        "Happy birthday!|Write me a poem.",
        "gibberish": "sdfkjh|wibble wobble|qqq www eee|foo bar baz|xyzzy|glorp the snarf|"
        "mmmm hmm|hjkl yuio|abc def|ztrpl vrk",
    },
}


def embed(encoder, split, count):
    """The embeddings of `count` sentences an action, and the index of each one's action."""
    text = [s for action in ACTIONS for s in sentences(action, split=split, count=count)]
    return encoder.encode(text), np.repeat(range(len(ACTIONS)), count)


def accuracies(train, train_actions, held, held_actions):
    """For each action, the share of its held-out rows that lie nearest its training mean."""
    means = np.array([train[train_actions == a].mean(0) for a in range(len(ACTIONS))])
    nearest = np.linalg.norm(held[:, None] - means, axis=-1).argmin(1)
    return np.array([np.mean(nearest[held_actions == a] == a) for a in range(len(ACTIONS))])


def measure(encoder, split, *, train_count=1000, count=320):
    """Rows of shares: by action, or for `rejected`, by kind of sentence in `OTHERS`."""
    train, train_actions = embed(encoder, "train", train_count)
    held, actions = embed(encoder, split, count)
    names = wordings()["objects"][split]
    plain = encoder.encode([form.format(name) for form in PLAIN for name in names])
    strange = [encoder.encode(text.split("|")) for text in OTHERS[split].values()]
    others = encoder.encode(other_sentences(count=train_count))
    lexicon = fit_lexicon(train, train_actions, features=8, others=others)
    alone = fit_lexicon(train, train_actions, features=8)
    score = functools.partial(accuracies, lexicon.features(train), train_actions)
    rows = {
        "raw": accuracies(train, train_actions, held, actions),
        "features": score(lexicon.features(held), actions),
        "plain": score(lexicon.features(plain), np.repeat(range(len(ACTIONS)), len(names))),
    }
    for suffix, fitted in (("", lexicon), (" without others", alone)):
        rows["accepted" + suffix] = fitted.is_familiar(held).reshape(len(ACTIONS), -1).mean(1)
        rows["rejected" + suffix] = np.array([1 - fitted.is_familiar(x).mean() for x in strange])
    return rows


if __name__ == "__main__":
    split = sys.argv[1] if len(sys.argv) > 1 else "validation"
    for row, values in measure(load_text_encoder(), split).items():
        columns = OTHERS[split] if row.startswith("rejected") else ACTIONS
        shares = ", ".join(f"{name} {x:.2f}" for name, x in zip(columns, values, strict=True))
        print(f"{row}: {shares}; mean {values.mean():.3f}")
