"""How well the shipped model reads sentences that it never saw: all of them model-labelled."""

import argparse

import numpy as np

from jaxgen import rog
from jaxgen.rog.text.encoder import load_text_encoder
from jaxgen.rog.text.sentences import ACTIONS, sentences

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


def measure(model: rog.Model, split: str, count: int) -> dict[str, dict[str, float]]:
    """Shares of `count` sentences an action, and of each kind in `OTHERS`."""
    encoder = load_text_encoder(model.generator.config.text.encoder)
    lexicon = model.generator.statistics.lexicon
    seen = [encoder.read(sentences(action, split="train", count=20)) for action in ACTIONS]
    codes = np.array([lexicon.features(readings).mean(axis=0) for readings in seen])
    rows: dict[str, dict[str, float]] = {"read rightly": {}, "warned": {}, "others warned": {}}
    for index, action in enumerate(ACTIONS):
        readings = encoder.read(sentences(action, split=split, count=count))
        nearest = np.linalg.norm(lexicon.features(readings)[:, None] - codes, axis=-1).argmin(1)
        rows["read rightly"][action] = np.mean(nearest == index)
        rows["warned"][action] = 1 - np.mean(list(map(lexicon.is_familiar, readings)))
    for kind, text in OTHERS[split].items():
        readings = encoder.read(text.split("|"))
        rows["others warned"][kind] = 1 - np.mean(list(map(lexicon.is_familiar, readings)))
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--split", choices=list(OTHERS), default="test")
    parser.add_argument("-n", type=int, default=320, help="sentences for each action")
    options = parser.parse_args()
    for row, shares in measure(rog.load_model(), options.split, options.n).items():
        print(f"{row}: " + ", ".join(f"{name} {share:.2f}" for name, share in shares.items()))


if __name__ == "__main__":
    main()
