TABLE = "south"
