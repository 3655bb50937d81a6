SOURCES = a.c \
  b.c
all:
	mkdir -p .stage
	cp $(SOURCES) .stage
	cd .stage && $(CC) -c $(SOURCES)
