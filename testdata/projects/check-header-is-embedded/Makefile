common.inc: common.h
	xxd -i common.h >$@
