"""The largest inputs that we take. Anything past these is refused before memory is spent on it."""

MAX_IMAGE_SIDE = 8192
MAX_RECORDED_FRAMES = 20_000
MAX_JSON_BYTES = 64 * 2**20
MAX_STICKERS = 9  # one for each digit key
MAX_NAME_LENGTH = 80
MAX_NOTES_LENGTH = 10_000
SHORTEST_TAPE_M = 0.005
LONGEST_TAPE_M = 100.0
