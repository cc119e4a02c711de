echo checked >>effects.log
