#pragma once
enum Code { EOK, EIO, ENOMEM };
